package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/voxcl/voxcl/internal/step"
	"github.com/voxcl/voxcl/pipeline"
	"github.com/voxcl/voxcl/volume"
)

// paramFlag collects the texts of a flag that may be repeated for each channel.
type paramFlag struct {
	form  string
	texts []string
}

func (f *paramFlag) Type() string   { return f.form }
func (f *paramFlag) String() string { return strings.Join(f.texts, " ") }

func (f *paramFlag) Set(text string) error {
	f.texts = append(f.texts, text)
	return nil
}

func addParamFlag(cmd *cobra.Command, p pipeline.Param) *paramFlag {
	usage := p.Help
	if p.Choices != nil {
		usage += ": " + strings.Join(p.Choices, ", ")
	}
	if p.Required {
		usage += " (required)"
	} else if p.Default != "" {
		usage += " (default " + p.Default + ")"
	}
	value := &paramFlag{form: p.Form}
	flags := cmd.Flags()
	flags.SortFlags = false
	if flag := flags.VarPF(value, p.Name, "", usage); p.Form == string(step.KindBool) {
		flag.NoOptDefVal = "true"
	}
	if p.Choices != nil {
		_ = cmd.RegisterFlagCompletionFunc(p.Name, cobra.FixedCompletions(p.Choices, cobra.ShellCompDirectiveNoFileComp)) // the flag is new
	}
	return value
}

// addParams gives a subcommand that is not a step a flag for each of p's
// parameters. The function that it returns checks them, and sets the parameters for
// images like info.
func addParams(cmd *cobra.Command, p *step.Params) func(info volume.Info) error {
	flags := make([]*paramFlag, len(p.List))
	for i, param := range p.List {
		flags[i] = addParamFlag(cmd, pipeline.Param{
			Name: param.Name, Help: param.Help, Form: string(param.Kind), Choices: param.Choices,
			Default: param.Default, Required: param.Default == step.Required,
		})
	}
	return func(info volume.Info) error {
		var settings []step.Setting
		for i, param := range p.List {
			settings = append(settings, param.Settings("--"+param.Name, flags[i].texts)...)
		}
		if err := step.Check(cmd.Name(), p.List, settings); err != nil {
			return err
		}
		return p.Fill(step.Env{Context: cmd.Context()}, info, settings)
	}
}
