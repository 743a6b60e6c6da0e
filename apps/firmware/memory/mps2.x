/* Arm's MPS2 board. It has 4M of RAM, but the programs keep to what a Cortex-M4 usually has. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 4M
  RAM : ORIGIN = 0x20000000, LENGTH = 256K
}
