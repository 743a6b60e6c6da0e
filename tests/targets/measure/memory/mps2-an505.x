/* Arm's MPS2 board with a Cortex-M33, which starts in the secure half of the memory map. */
MEMORY
{
  FLASH : ORIGIN = 0x10000000, LENGTH = 4M
  RAM : ORIGIN = 0x38000000, LENGTH = 4M
}
