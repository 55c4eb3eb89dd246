// Lets people fill in this page's forms by voice. Add it with one tag:
//
//     <script type="module" src="stapes/stapes-form.js"></script>

import { Dialogue } from "./stapes-dialogue.js";
import { board, microphone } from "./stapes-ears.js";
import { Fields } from "./stapes-fields.js";
import { Panel } from "./stapes-panel.js";
import { hush, speak } from "./stapes-voice.js";
import { Recogniser } from "./stapes.js";

const SETTLE_MS = 150; // a page that changes is looked at no more often than this
const NO_VOICE = "This computer has no English voice of its own to read with.";

function connect(recogniser, panel) {
  const fields = new Fields(recogniser.rom.form);
  const dialogue = new Dialogue(fields, recogniser.rom);
  let ears = null;
  let reading = 0;
  let looking = null;

  function refresh() {
    panel.show(
      dialogue,
      ears && (reading ? "reading" : dialogue.isAsleep ? "asleep" : "listening"),
    );
    ears?.enter(dialogue.set);
  }

  async function tell(text) {
    panel.tell(text);
    if (!text || !ears || !panel.readsAloud) return;
    reading++;
    ears.deafen();
    refresh();
    const spoke = await speak(text, 1.1);
    if (!--reading) ears?.hearAgain();
    if (!spoke && ears && panel.readsAloud) panel.warn(NO_VOICE);
    dialogue.waitAgain();
    refresh();
  }

  function onEvent(event) {
    if (document.hidden) return; // nobody would see a mistake
    if (!dialogue.isAsleep) panel.heard(event.word);
    const reply = dialogue.hear(event);
    if (reply) tell(reply);
    refresh();
  }

  function stop(error) {
    const stopping = ears?.stop();
    ears = null;
    hush();
    dialogue.forgetQuestion();
    panel.warn(error?.message);
    refresh();
    return stopping;
  }

  async function start(source) {
    const wanted = source(recogniser);
    panel.warn();
    panel.show(dialogue, "starting");
    try {
      await wanted.start({ onEvent, onError: stop, onMuted: (text) => panel.warn(text) });
      ears = wanted;
      tell(dialogue.begin());
      refresh();
    } catch (error) {
      await wanted.stop();
      stop(error);
    }
  }

  function look() {
    looking = null;
    dialogue.followPage();
    panel.showChanges(fields.changes());
    refresh();
  }

  panel.onMicrophone = () => (ears ? stop() : start(microphone));
  panel.onBoard = () => start(board);
  setInterval(() => {
    if (reading || !dialogue.expire()) return;
    panel.tell("There was no answer, so nothing was done.");
    refresh();
  }, 1000);
  document.addEventListener("focusin", ({ target }) => {
    dialogue.followFocus(target);
    refresh();
  });
  document.addEventListener("input", ({ isTrusted }) => isTrusted && dialogue.forgetQuestion());
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  new MutationObserver(() => (looking ??= setTimeout(look, SETTLE_MS))).observe(
    document.body,
    everything,
  );
  dialogue.followFocus(document.activeElement);
  look();
}

const panel = new Panel();
try {
  connect(await Recogniser.load(), panel);
} catch (error) {
  panel.warn(error.message);
}
