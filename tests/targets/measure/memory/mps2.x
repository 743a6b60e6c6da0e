/* Arm's MPS2 boards with a Cortex-M3 or M4, as QEMU has them. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 4M
  RAM : ORIGIN = 0x20000000, LENGTH = 4M
}
