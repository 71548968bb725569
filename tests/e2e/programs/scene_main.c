#include "scene.h"

#include <dlfcn.h>

char *self, *detail;

SCENE(hazard)
{
    hazard();
}

SCENE(clean)
{
    work(10);
}

int main(int argc, char **argv)
{
    self = argv[0];
    detail = argc > 2 ? argv[2] : "";
    char name[64];
    snprintf(name, sizeof name, "scene_%s", argv[1]);
    ((void (*)(void))dlsym(RTLD_DEFAULT, name))();
    say("done");
}
