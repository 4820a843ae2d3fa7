package cl

import (
	"errors"
	"fmt"
)

// Error is a failed OpenCL call.
type Error struct {
	Call string
	Code int
	// Log is the compiler's output, for a failed build.
	Log string
}

const (
	deviceNotFound      = -1
	allocationFailure   = -4
	outOfResources      = -5
	outOfHostMemory     = -6
	invalidBufferSize   = -61
	noPlatformInstalled = -1001
)

var codeNames = map[int]string{
	deviceNotFound:      "CL_DEVICE_NOT_FOUND",
	-2:                  "CL_DEVICE_NOT_AVAILABLE",
	-3:                  "CL_COMPILER_NOT_AVAILABLE",
	allocationFailure:   "CL_MEM_OBJECT_ALLOCATION_FAILURE",
	outOfResources:      "CL_OUT_OF_RESOURCES",
	outOfHostMemory:     "CL_OUT_OF_HOST_MEMORY",
	-11:                 "CL_BUILD_PROGRAM_FAILURE",
	-12:                 "CL_MAP_FAILURE",
	-14:                 "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
	-30:                 "CL_INVALID_VALUE",
	-33:                 "CL_INVALID_DEVICE",
	-34:                 "CL_INVALID_CONTEXT",
	-36:                 "CL_INVALID_COMMAND_QUEUE",
	-38:                 "CL_INVALID_MEM_OBJECT",
	-43:                 "CL_INVALID_BUILD_OPTIONS",
	-46:                 "CL_INVALID_KERNEL_NAME",
	-49:                 "CL_INVALID_ARG_INDEX",
	-50:                 "CL_INVALID_ARG_VALUE",
	-51:                 "CL_INVALID_ARG_SIZE",
	-52:                 "CL_INVALID_KERNEL_ARGS",
	-54:                 "CL_INVALID_WORK_GROUP_SIZE",
	-55:                 "CL_INVALID_WORK_ITEM_SIZE",
	invalidBufferSize:   "CL_INVALID_BUFFER_SIZE",
	-63:                 "CL_INVALID_GLOBAL_WORK_SIZE",
	noPlatformInstalled: "CL_PLATFORM_NOT_FOUND_KHR",
}

func (e *Error) Error() string {
	message := fmt.Sprintf("%s failed with status %d", e.Call, e.Code)
	if name, ok := codeNames[e.Code]; ok {
		message += " (" + name + ")"
	}
	if e.Log != "" {
		message += ":\n" + e.Log
	}
	return message
}

// IsOutOfMemory reports whether a call failed for lack of memory. Drivers that
// allocate at first use say so from a transfer or a launch.
func IsOutOfMemory(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && (e.Code == allocationFailure || e.Code == outOfHostMemory || e.Code == invalidBufferSize ||
		e.Code == outOfResources && e.Call == functionNames[createBuffer])
}

func statusError(f function, status int32) error {
	if status == 0 {
		return nil
	}
	return &Error{Call: functionNames[f], Code: int(status)}
}
