// Shows the checklist a page at a time, keeps a draft of it in the browser, and saves it.
// Only the listener for "stapes-reveal" has anything to do with speech.

const DRAFT = "inspection";
const form = document.querySelector("form");
const pages = [...form.querySelectorAll(".page")];
const part = (id) => document.getElementById(id);
// The key lets the server tell an inspection that is sent twice from a new one.
const blank = () => ({ key: crypto.randomUUID(), page: 0, answers: {} });

let draft = JSON.parse(localStorage.getItem(DRAFT)) ?? blank();

function keep() {
  draft.answers = Object.fromEntries(new FormData(form));
  localStorage.setItem(DRAFT, JSON.stringify(draft));
}

function turnTo(number) {
  draft.page = number;
  pages.forEach((page, at) => (page.hidden = at !== number));
  part("place").textContent = `${number + 1} of ${pages.length}`;
  part("earlier").disabled = number === 0;
  part("later").disabled = number === pages.length - 1;
  keep();
}

function restore() {
  for (const control of form.querySelectorAll("[name]")) {
    const answer = draft.answers[control.name];
    if (["radio", "checkbox"].includes(control.type)) control.checked = answer === control.value;
    else if (answer !== undefined) control.value = answer;
  }
  turnTo(draft.page);
}

const show = (control) => turnTo(pages.indexOf(control.closest(".page")));

form.addEventListener("stapes-reveal", ({ target }) => show(target));
form.addEventListener("invalid", () => show(form.querySelector("[name]:invalid")), true);
form.addEventListener("input", () => {
  part("outcome").textContent = "";
  keep();
});
part("earlier").onclick = () => turnTo(draft.page - 1);
part("later").onclick = () => turnTo(draft.page + 1);

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  keep();
  try {
    const response = await fetch("save", { method: "POST", body: JSON.stringify(draft) });
    const { number } = await response.json();
    form.reset();
    draft = blank();
    turnTo(0);
    part("outcome").textContent = `Saved as inspection ${number}.`;
  } catch {
    part("outcome").textContent =
      "The inspection was not saved. Start the server, and submit it again.";
  }
  part("outcome").scrollIntoView({ block: "nearest" });
});

restore();
