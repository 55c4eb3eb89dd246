// Stands in for Web Serial, which has no port in a test. If `wire.crc` is set, it answers as a
// voice module with that ROM would. Otherwise the test carries its bytes to and from a board.

window.wire = { written: "", set: null, isPaused: false };

function answer(line) {
  const [command, value] = line.split(" ");
  if (command === "set") wire.set = value;
  if (command === "pause" || command === "listen") wire.isPaused = command === "pause";
  if (command) wire.send(`ok ${command} rom=${wire.crc}\r\n`);
}

navigator.serial.requestPort = async () => ({
  async open() {
    this.readable = new ReadableStream({
      start(stream) {
        wire.send = (text) => stream.enqueue(new TextEncoder().encode(text));
        wire.unplug = () => stream.error(new DOMException("The device has been lost."));
      },
    });
    this.writable = new WritableStream({
      write(bytes) {
        const text = new TextDecoder().decode(bytes);
        if (wire.crc) text.split("\r\n").forEach(answer);
        else wire.written += text;
      },
    });
  },
  async close() {},
});
