// Loads, runs and unloads a plugin a hundred times. It is in C, so that only the plugin brings the
// C++ and OpenMP libraries into the process.
#include <dlfcn.h>
#include <stdio.h>

static long mapped_pages(void) {
    long pages = 0;
    FILE *sizes = fopen("/proc/self/statm", "r");
    if (sizes == NULL || fscanf(sizes, "%ld", &pages) != 1) perror("/proc/self/statm");
    if (sizes != NULL) fclose(sizes);
    return pages;
}

int main(int argc, char **argv) {
    long warm = 0;
    for (int cycle = 0; cycle < 100 && argc == 2; ++cycle) {
        void *plugin = dlopen(argv[1], RTLD_NOW);
        if (plugin == NULL) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
        int (*convolve)(void) = (int (*)(void))dlsym(plugin, "convolve");
        if (convolve() != 64 * 4 || dlclose(plugin) != 0) return 1;
        if (cycle == 10) warm = mapped_pages();
    }
    const long growth = mapped_pages() - warm;
    printf("%ld pages more after 90 cycles\n", growth);
    return warm > 0 && growth < 256 ? 0 : 1;
}
