#include "analyzer/cli/cli.h"

int main(int argc, char **argv)
{
    return cli_main(&readscope_program, argc, argv);
}
