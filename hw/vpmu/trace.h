#include "trace/trace-hw_vpmu.h"
