package pipeline

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/voxcl/voxcl/compute"
	"github.com/voxcl/voxcl/internal/engine"
	"github.com/voxcl/voxcl/volume"
)

// mostLanes is how many volumes a GPU has under way. Files take several threads to
// read and write as fast as it computes.
const mostLanes = 8

// slot is a device, and the room that it has for volumes.
type slot struct {
	device *compute.Device
	lanes  int
	budget int64
	room   *semaphore.Weighted
}

func newSlot(device *compute.Device) *slot {
	s := &slot{device: device, lanes: 2}
	if device.Info().Kind == compute.GPU {
		s.lanes = mostLanes
	}
	s.budget = s.engine().Usage().Budget
	s.room = semaphore.NewWeighted(s.budget)
	return s
}

// lanesOf lists each slot once for every lane that it has, taking the slots in turn.
func lanesOf(slots []*slot) (lanes []*slot) {
	for lane := range mostLanes {
		for _, s := range slots {
			if lane < s.lanes {
				lanes = append(lanes, s)
			}
		}
	}
	return lanes
}

// afterFirst hands out the indexes from count on. Those below are the lanes' first, which
// are set aside so that every device gets work.
func afterFirst(count int) func() int {
	var taken atomic.Int64
	return func() int { return count + int(taken.Add(1)) - 1 }
}

func (s *slot) engine() *engine.Device { return (*engine.Device)(s.device) }

// plan says how src would be stored as type t with the device to itself.
func (s *slot) plan(ctx context.Context, src volume.Reader, t volume.Type) (plan engine.Plan, err error) {
	err = s.engine().Do(ctx, func(job *engine.Job) error {
		stage, err := engine.Source(src)
		if err == nil {
			stage, err = engine.Convert(stage, t)
		}
		if err == nil {
			plan, err = job.PlanWithin(stage, s.budget)
		}
		return err
	})
	return plan, err
}

// enter waits until a volume can run without taking memory from others, so that
// its tiles, and with them an iterative step's result, do not depend on timing.
func (s *slot) enter(ctx context.Context, plan engine.Plan) (leave func(), err error) {
	// A step may also keep its input on the device, in up to an eighth of the budget.
	need := min(max(plan.Memory+min(plan.Memory, s.budget/8), s.budget/int64(s.lanes)), s.budget)
	if plan.Approximate && plan.Tiles > 1 {
		need = s.budget
	}
	return func() { s.room.Release(need) }, s.room.Acquire(ctx, need)
}
