#include "cli.h"

bool command_import(const command *self, char **arguments, bluff_error *err)
{
    (void)arguments;
    return bluff_fail(err, "`bluff %s` is not built yet", self->name);
}
