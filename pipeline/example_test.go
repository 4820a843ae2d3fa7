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
