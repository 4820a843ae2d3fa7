package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/voxcl/voxcl/internal/cl"
)

func TestLogsCountTheUsersLines(t *testing.T) {
	source, err := userSource("one\ntwo\nmistake")
	if err != nil {
		t.Fatal(err)
	}
	before, _, _ := strings.Cut(source, "mistake")
	failure := &cl.Error{Log: fmt.Sprintf("<kernel>:%d:6: error\n<kernel>:9:1: note", strings.Count(before, "\n")+1)}
	if renumber(failure); failure.Log != "source:3:6: error\nuser.cl:9:1: note" {
		t.Errorf("got %q", failure.Log)
	}
}
