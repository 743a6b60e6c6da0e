// Prints how many f32 multiply-adds one core can do in a second, with vectors of LANES lanes.
#include <stdio.h>
#include <time.h>

typedef float vector __attribute__((vector_size(4 * LANES)));
enum { SUMS = 12, TURNS = 2000000 };  // enough sums to hide the latency, and few enough for 16 registers
volatile vector unknown;

int main(void) {
    double best = 0;
    for (int run = 0; run < 30; run++) {
        vector sums[SUMS], factor = unknown;
        for (int i = 0; i < SUMS; i++) sums[i] = unknown;
        clock_t start = clock();
        for (int turn = 0; turn < TURNS; turn++)
            for (int i = 0; i < SUMS; i++) sums[i] = sums[i] * factor + factor;
        for (int i = 0; i < SUMS; i++) unknown = sums[i];
        double rate = (double)TURNS * SUMS * LANES * CLOCKS_PER_SEC / (clock() - start);
        if (rate > best) best = rate;
    }
    printf("{\"rate\": %.0f}\n", best);
}
