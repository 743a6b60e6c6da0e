// Preloaded, it makes an ordinary file answer the one ioctl that rppal sends to find the Pi's GPIO chip.
#include <errno.h>
#include <string.h>

int ioctl(int file, unsigned long request, char *info) {
    (void)file;
    if ((unsigned)request != 0x8044B401) {
        errno = ENOTTY;
        return -1;
    }
    memset(info, 0, 68);
    strcpy(info + 32, "pinctrl-bcm2711");
    return 0;
}
