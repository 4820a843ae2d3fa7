package pipeline_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/voxcl/voxcl/pipeline"
)

func ExampleBatch() {
	recipe, err := pipeline.ParseRecipe("recipe.yaml", []byte(`
steps:
  - max: {size: [1, 2, 2], stride: [1, 2, 2]}
`))
	if err != nil {
		log.Fatal(err)
	}
	done, err := os.MkdirTemp("", "done")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(done)

	batch := pipeline.Batch{Recipe: recipe, Inputs: []string{"../testdata/sample.tif"}, Output: done}
	for range 2 {
		results, err := batch.Run(context.Background())
		if err != nil {
			log.Print(err)
		}
		for _, result := range results {
			fmt.Println(result.Status, result.Out.Shape, result.Out.Spacing)
		}
	}
	// Output:
	// done 14×32×36 {0.4 0.3 0.3}
	// skipped 14×32×36 {0.4 0.3 0.3}
}

// A recipe that is built step by step, and a run that only plans.
func ExampleRecipe_Add() {
	var recipe pipeline.Recipe
	if err := recipe.Add("bin", map[string][]string{"size": {"1,2,2"}}); err != nil {
		log.Fatal(err)
	}
	if err := recipe.Add("project", nil); err != nil {
		log.Fatal(err)
	}
	batch := pipeline.Batch{Recipe: &recipe, Inputs: []string{"../testdata/sample.tif"}, Output: "projection.tif"}
	results, err := batch.Plan(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(results[0].Status, results[0].Out.Shape, results[0].Out.Type)
	// Output: planned 1×32×36 float32
}

func ExampleSteps() {
	for _, step := range pipeline.Steps() {
		if step.Name == "bin" {
			for _, param := range step.Params {
				fmt.Printf("--%s %s: %s\n", param.Name, param.Form, param.Help)
			}
		}
	}
	// Output:
	// --size Z,Y,X: a block's size
	// --sum bool: add up each block, and do not average it
}
