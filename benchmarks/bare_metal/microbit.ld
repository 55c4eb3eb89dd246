/* A micro:bit with only 2 KB of its RAM. The stack lies at the bottom, so that outgrowing it is a
   fault, and the variables must fit the rest. */

ENTRY(reset)

MEMORY {
    FLASH (rx) : ORIGIN = 0, LENGTH = 256K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 2K
}

ram_start = ORIGIN(RAM);

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
    .data : { *(.data*) } > FLASH
    .stack (NOLOAD) : { . += 512; stack_top = .; } > RAM
    .bss (NOLOAD) : { *(.bss*) *(COMMON) . = ALIGN(4); ram_end = .; } > RAM
}

ASSERT(SIZEOF(.data) == 0, "nothing copies initialised variables to RAM")
