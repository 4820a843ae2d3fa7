package window

// Knobs overrides launch parameters.
var Knobs = map[string]int{}

// Knob returns a launch parameter.
func Knob(name string, standard int) int {
	if v, ok := Knobs[name]; ok {
		return v
	}
	return standard
}
