/* The Raspberry Pi Pico 2. Its RP2350 boots only an image with an IMAGE_DEF block in the first 4K of flash. The block
   names no entry point, so the boot ROM takes that from the vector table at the start. */
MEMORY
{
  FLASH : ORIGIN = 0x10000000, LENGTH = 4M
  RAM : ORIGIN = 0x20000000, LENGTH = 512K
}

SECTIONS
{
  .image_def : ALIGN(4)
  {
    LONG(0xffffded3) /* the start of a block */
    LONG(0x10210142) /* its one item, the image's type: a secure Arm program for the RP2350 */
    LONG(0x000001ff) /* the end of its items, which took one word */
    LONG(0)          /* the offset of the next block in the loop: this one */
    LONG(0xab123579) /* its end */
  } > FLASH
} INSERT AFTER .vector_table;

_stext = ALIGN(ADDR(.image_def) + SIZEOF(.image_def), ALIGNOF(.text));
