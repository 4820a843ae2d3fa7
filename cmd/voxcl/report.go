package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/stackfile"
	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/internal/version"
	"github.com/voxcl/voxcl/pipeline"
)

// report is what --report writes.
type report struct {
	Version  string `json:"voxcl"`
	ExitCode int    `json:"exit_code"`
	// Error is why the batch did not start or finish.
	Error string       `json:"error,omitempty"`
	Files []fileReport `json:"files"`
}

type fileReport struct {
	Input    string          `json:"input"`
	Output   string          `json:"output,omitempty"`
	Status   pipeline.Status `json:"status"`
	Error    string          `json:"error,omitempty"`
	ExitCode int             `json:"exit_code"`
	Devices  []string        `json:"devices,omitempty"`
	Seconds  float64         `json:"seconds"`
	Clipped  int64           `json:"clipped"`
	Notes    []string        `json:"notes,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
}

// checkReportPath lets a report replace an earlier one, but other files only when
// asked, and never an image.
func checkReportPath(path string, overwrite bool) error {
	if path == "" {
		return nil
	}
	info, err := os.Stat(path)
	if stackfile.IsImage(path) || err == nil && !info.Mode().IsRegular() {
		return step.Invalidf("--report: %s is not a name for a JSON file", path)
	}
	if err != nil || overwrite || info.Size() == 0 {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var earlier report
	if json.NewDecoder(file).Decode(&earlier) != nil || earlier.Version == "" {
		return step.Invalidf("--report: %s exists and is not a report; --overwrite replaces it", path)
	}
	return nil
}

// deviceLabel tells identical cards apart.
func deviceLabel(device compute.DeviceInfo) string {
	if device.Index < 0 {
		return device.String()
	}
	return fmt.Sprintf("%d: %v", device.Index, device)
}

func writeReport(path string, results []pipeline.Result, outcome error) error {
	r := report{Version: version.String(), ExitCode: exitCode(outcome), Files: []fileReport{}}
	if code, ok := errors.AsType[reported](outcome); ok {
		r.ExitCode = int(code)
	} else if outcome != nil {
		r.Error = outcome.Error()
	}
	for _, result := range results {
		file := fileReport{
			Input: result.Input, Output: result.Output, Status: result.Status, ExitCode: exitCode(result.Err),
			Seconds: result.Elapsed.Seconds(), Clipped: result.Clipped, Notes: result.Notes, Warnings: result.Warnings,
		}
		if result.Err != nil {
			file.Error = result.Err.Error()
		}
		for _, device := range result.Devices {
			file.Devices = append(file.Devices, deviceLabel(device))
		}
		r.Files = append(r.Files, file)
	}
	var compact, text bytes.Buffer
	if err := errors.Join(writeJSON(&compact, r), json.Indent(&text, compact.Bytes(), "", "  ")); err != nil {
		return err
	}
	return writeFile(path, text.Bytes(), true)
}
