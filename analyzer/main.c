#include "analyzer/cli/cli.h"
#include "analyzer/program.h"

int main(int argc, char **argv)
{
    return cli_main(&readscope_program, argc, argv);
}
