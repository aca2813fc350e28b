#pragma once

#include "control/process/spawn.h"
