/* Carries out the inspection's decision. Each write is counted in the stored record before it is
 * sent, so that two controllers cannot both send it, and is taken back if it did not happen. */
#pragma once

#include "controller/inspection.h"

void repair_carry_out(struct inspection *inspection);
