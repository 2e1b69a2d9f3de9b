#include "bluff/expectations.h"

bool bluff_expectations_admit(bluff_plan *plan, const bluff_plan *earlier, bluff_error *err)
{
    (void)earlier;
    return !plan->expectations || bluff_refuse(err, "\"expectations\" are not built yet");
}
