#pragma once

#include "isolated_thread.h"

#define wb_thread_apart wb_isolated_thread
