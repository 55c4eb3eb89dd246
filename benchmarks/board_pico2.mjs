// Runs an RP2350 in rp2350js for board_pico2.py, with its USB port on standard input and output.
// Each line in is a request in JSON, and each line out is the reply.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const { RP2350, USBCDC } = createRequire(import.meta.url)("rp2350js");

const CLOCK_HZ = 150e6;
const IDLE_CYCLES = 32; // fewer than a step of the fastest state machine takes
const FLASH_TRANSLATION = 0x400d0034;
const FORCE_OFF = 0x40018004;
const CORE_FIFO = 0xd0000054;
const TIMER_3_REQUEST = 62;
const ROM_LOOKUP_POINTER = 0x16;
const STAND_INS = 0x7f00; // unused addresses for the functions that replace the boot ROM's

const chip = new RP2350({ coreArch: "arm" });
chip.logger = { debug() {}, info() {}, warn() {}, error() {} };
chip.clkSys = CLOCK_HZ;
chip.flash.set(readFileSync(process.argv[2]));
const [core, otherCore] = chip.core;
const registers = core.regs.r;

// The emulator has no flash chip to write to, so these replace the boot ROM's flash functions.
const flashFunctions = Object.entries({
  RE: (at, count) => chip.flash.fill(255, at, at + count),
  RP: (at, source, count) => {
    for (let i = 0; i < count; i++) chip.flash[at + i] &= chip.readUint8(source + i);
  },
});
const lookup = chip.readUint16(ROM_LOOKUP_POINTER) & ~1;

function interceptFlashFunctions() {
  if (core.PC === lookup && core.regs.lr >= 0x10000000) {
    const code = String.fromCharCode(registers[0] & 255, registers[0] >> 8);
    const index = flashFunctions.findIndex(([name]) => name === code);
    if (index < 0) return;
    registers[0] = STAND_INS + 4 * index + 1;
  } else if (core.PC === STAND_INS || core.PC === STAND_INS + 4) {
    flashFunctions[(core.PC - STAND_INS) / 4][1](...registers);
  } else return;
  core.PC = core.regs.lr & ~1;
}

function addRegister(address, value, onWrite = () => {}) {
  const [peripheral, offset] = [chip.findPeripheral(address), address & 0xfff];
  const read = peripheral.readUint32.bind(peripheral);
  const write = peripheral.writeUint32.bind(peripheral);
  peripheral.readUint32 = (at) => (at === offset ? value : read(at));
  peripheral.writeUint32 = (at, own) => (at === offset ? onWrite((value = own)) : write(at, own));
}

// It lacks two registers too. A soft reset uses the second to restart core 1, which then answers.
addRegister(FLASH_TRANSLATION, 0x04000000);
addRegister(FORCE_OFF, 0, (off) => {
  if (off || chip.core[0].PC < 0x10000000) return;
  chip.currentCore = 1;
  chip.writeUint32(CORE_FIFO, 0);
  chip.currentCore = 0;
});

// Its pacing timers for DMA run at the wrong rate. This gives the microseconds of the one for PWM.
const microsFor = chip.dma.getTimer.bind(chip.dma);
chip.dma.getTimer = (request) => {
  const [ticks, cycles] = [chip.dma.timer3 >>> 16, chip.dma.timer3 & 0xffff];
  return request === TIMER_3_REQUEST ? (1e6 * cycles) / ticks / CLOCK_HZ : microsFor(request);
};

// The microphone gives its values in turn, and then starts again.
let [values, taken] = [new Int32Array(1), 0];
const next = () => values[taken++ % values.length];
let onClock = () => {};

const microphones = {
  analogue: ({ out }) => Object.defineProperty(chip.adc.channelValues, out - 26, { get: next }),
  i2s({ sck, ws, sd }) {
    let [bits, selected] = [0, null];
    listen(sck, (high) => {
      if (high && isHigh(ws) !== selected) bits = (selected = isHigh(ws)) ? 0 : next();
      if (high) return;
      chip.gpio[sd].setInputValue(bits < 0);
      bits <<= 1;
    });
  },
  pdm({ clk, dat }) {
    let [bits, sent] = [0, 0];
    listen(clk, (high) => {
      if (!high) bits = sent++ % 32 ? bits >> 1 : next();
      chip.gpio[dat].setInputValue(!high && Boolean(bits & 1));
    });
  },
};

const isHigh = (pin) => chip.gpio[pin].value === 1;

function listen(pin, listener) {
  onClock();
  onClock = chip.gpio[pin].addListener(() => listener(isHigh(pin)));
}

// The emulator leaves the Thumb bit in after `ldr pc`, misplaces the result of `addw r, pc`, and
// moves only half of a double in `vldr` and `vstr`, with which the SDK cancels a timer.
const floatWords = new Uint32Array(core.regs.s.buffer);

function mendInstructions() {
  const pc = (core.PC = (core.PC & ~1) >>> 0);
  const first = chip.readUint16(pc);
  if (first !== 0xf20f && (first & 0xff60) !== 0xed00) return;
  const rest = chip.readUint16(pc + 2);
  const base = (first & 15) === 15 ? (pc + 4) & ~3 : registers[first & 15];
  if (first === 0xf20f) {
    registers[(rest >> 8) & 15] = base + (((rest >> 4) & 0x700) | (rest & 255));
  } else if ((rest & 0xf00) === 0xb00 && !core.regs.itState) {
    const address = base + (first & 0x80 ? 4 : -4) * (rest & 255);
    for (const half of [0, 1]) {
      const word = 2 * (rest >> 12) + half;
      if (first & 0x10) floatWords[word] = chip.readUint32(address + 4 * half);
      else chip.writeUint32(address + 4 * half, floatWords[word]);
    }
  } else return;
  core.PC = pc + 4;
  mendInstructions();
}

function run(nanos) {
  const end = chip.clock.nanos + nanos;
  const machines = chip.pio.flatMap((pio) => pio.machines.map((machine) => [pio, machine]));
  for (let turn = 0, running = []; chip.clock.nanos < end; turn++) {
    chip.currentCore = 1;
    if (!otherCore.waiting) otherCore.executeInstruction();
    if (turn % 256 === 0) running = machines.filter(([, machine]) => machine.enabled);
    chip.currentCore = 0;
    mendInstructions();
    if (core.PC < 0x8000) interceptFlashFunctions();
    const cycles = core.waiting ? IDLE_CYCLES : core.executeInstruction();
    for (const [pio, machine] of running) {
      machine.curClockPhase += 256 * (cycles - 1);
      machine.step();
      pio.checkChangedPins();
    }
    chip.clock.tick((cycles * 1e9) / CLOCK_HZ);
  }
}

const usb = new USBCDC(chip.usbCtrl);
const [toSend, received] = [[], []];
usb.onSerialData = (bytes) => received.push(...bytes);

for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  if (request.kind) microphones[request.kind](request.pins);
  if (request.values) [values, taken] = [Int32Array.from(request.values), 0];
  toSend.push(...(request.send ?? []));
  while (toSend.length && !usb.txFIFO.full) usb.sendSerialByte(toSend.shift());
  run(1e9 * (request.seconds ?? 0));
  console.log(JSON.stringify({ seconds: chip.clock.nanos / 1e9, received: received.splice(0) }));
}
