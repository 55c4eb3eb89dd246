"""The table of the addresses and bits that Stapes uses in each chip. The PC reads it too.

A pair has the RP2040's value and then the RP2350's, so index it with `CHIP`. A single number is the
same in both. The comments give each value's name in the Pico SDK's headers, to which a test holds
the table.
"""

import os

import rp2
import uctypes
from engine.abi import MAX_ROM_BYTES
from micropython import const

FLASH_ADDRESS = const(0x10000000)  # XIP_BASE
# This register says where in the flash chip the first addresses really lead. An RP2040 has none.
FLASH_TRANSLATION = const((0, 0x400D0034))  # XIP_QMI_BASE + QMI_ATRANS0_OFFSET
FLASH_TRANSLATION_BASE = const((0, 0xFFF))  # QMI_ATRANS0_BASE_BITS
CACHE_HITS = const((0x1400000C, 0x400C800C))  # XIP_CTRL_BASE + XIP_CTR_HIT_OFFSET
CACHE_READS = const((0x14000010, 0x400C8010))  # XIP_CTRL_BASE + XIP_CTR_ACC_OFFSET

GPIO_CONTROL = const((0x40014004, 0x40028004))  # IO_BANK0_BASE + IO_BANK0_GPIO0_CTRL_OFFSET
GPIO_BYTES = const(8)  # IO_BANK0_GPIO1_CTRL_OFFSET - IO_BANK0_GPIO0_CTRL_OFFSET
GPIO_INVERT_OUTPUT = const((1 << 8, 1 << 12))  # 1 << IO_BANK0_GPIO0_CTRL_OUTOVER_LSB

ADC_BASE = const((0x4004C000, 0x400A0000))  # ADC_BASE
ADC_REQUEST = const((36, 48))  # DREQ_ADC
ADC_CONTROL = const(0x00)  # ADC_CS_OFFSET
ADC_FIFO_CONTROL = const(0x08)  # ADC_FCS_OFFSET
ADC_FIFO = const(0x0C)  # ADC_FIFO_OFFSET
ADC_DIVIDER = const(0x10)  # ADC_DIV_OFFSET
ADC_ENABLE = const(1 << 0)  # ADC_CS_EN_BITS
ADC_START_MANY = const(1 << 3)  # ADC_CS_START_MANY_BITS
ADC_READY = const(1 << 8)  # ADC_CS_READY_BITS
ADC_CHANNEL_SHIFT = const(12)  # ADC_CS_AINSEL_LSB
ADC_ROUND_ROBIN_SHIFT = const(16)  # ADC_CS_RROBIN_LSB
ADC_FIFO_ENABLE = const(1 << 0)  # ADC_FCS_EN_BITS
ADC_FIFO_FEEDS_DMA = const(1 << 3 | 1 << 24)  # ADC_FCS_DREQ_EN_BITS + (1 << ADC_FCS_THRESH_LSB)
ADC_FIFO_EMPTY = const(1 << 8)  # ADC_FCS_EMPTY_BITS

DMA_BASE = const(0x50000000)  # DMA_BASE
DMA_CHANNEL_BYTES = const(0x40)  # DMA_CH1_READ_ADDR_OFFSET
DMA_CONTROL = const(0x10)  # DMA_CH0_AL1_CTRL_OFFSET
DMA_WRITE_AND_TRIGGER = const(0x2C)  # DMA_CH0_AL2_WRITE_ADDR_TRIG_OFFSET
DMA_ABORT = const((0x444, 0x464))  # DMA_CHAN_ABORT_OFFSET
DMA_TIMER = const((0x42C, 0x44C))  # DMA_TIMER3_OFFSET
DMA_TIMER_REQUEST = const(62)  # DREQ_DMA_TIMER3

PIO_BASE = const(0x50200000)  # PIO0_BASE
PIO_BYTES = const(0x100000)  # PIO1_BASE - PIO0_BASE
PIO_MACHINES = const((8, 12))  # NUM_PIOS * NUM_PIO_STATE_MACHINES
PIO_TX_FIFO = const(0x10)  # PIO_TXF0_OFFSET
PIO_RX_FIFO = const(0x20)  # PIO_RXF0_OFFSET
PIO_DIVIDER = const(0xC8)  # PIO_SM0_CLKDIV_OFFSET
PIO_MACHINE_BYTES = const(0x18)  # PIO_SM1_CLKDIV_OFFSET - PIO_SM0_CLKDIV_OFFSET
PIO_RX_REQUEST = const(4)  # DREQ_PIO0_RX0
PIO_REQUESTS = const(8)  # DREQ_PIO1_TX0 - DREQ_PIO0_TX0

PWM_BASE = const((0x40050000, 0x400A8000))  # PWM_BASE
PWM_SLICE_BYTES = const(0x14)  # PWM_CH1_CSR_OFFSET
PWM_LEVEL = const(0x0C)  # PWM_CH0_CC_OFFSET

# The ROM and its table of templates lie just below the file system, wherever that is.
ROM_SLOT_BYTES = const(MAX_ROM_BYTES)
TAUGHT_BYTES = const(0x20000)
ROM_BELOW_FILES = const(ROM_SLOT_BYTES + TAUGHT_BYTES)

CHIP = int("RP2350" in os.uname().machine)
rom_address = uctypes.addressof(rp2.Flash()) - ROM_BELOW_FILES  # pyright: ignore[reportArgumentType]
