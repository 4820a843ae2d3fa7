package pipeline

import "github.com/voxcl/voxcl/internal/step"

// Step describes a step that a [Recipe] can have.
type Step struct {
	// Summary is one line, Help any further paragraphs, and Example typical flags.
	Name, Summary, Help, Example string
	Params                       []Param
	_                            [0]func()
}

// Param describes a parameter of a step.
type Param struct {
	Name, Help string
	// Form shows how a value is written, such as "Z,Y,X". It is "bool" for a switch.
	Form string
	// Default is empty if there is none to show.
	Default  string
	Required bool
	// Choices lists the valid values, if they are few.
	Choices []string
	_       [0]func()
}

// Steps describes every step.
func Steps() []Step {
	var steps []Step
	for _, s := range table() {
		described := Step{Name: s.Name, Summary: s.Summary, Help: s.Help, Example: s.Example}
		for _, p := range s.Params() {
			param := Param{Name: p.Name, Help: p.Help, Form: string(p.Kind), Default: p.Default, Choices: p.Choices}
			if p.Default == step.Required {
				param.Default, param.Required = "", true
			}
			described.Params = append(described.Params, param)
		}
		steps = append(steps, described)
	}
	return steps
}
