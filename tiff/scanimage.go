package tiff

import (
	"cmp"
	"strings"

	"github.com/voxcl/voxcl/internal/units"
)

// scanImage is the acquisition settings that decide what the pages are.
type scanImage struct {
	channels int
	// slices is 0 if the file does not say.
	slices int
	// repeats counts the stored frames of each slice.
	repeats int
	// flyback counts the frames, taken while the focus returns, that end a volume.
	flyback int
	// period is the seconds between stored frames, 0 if unknown.
	period float64
	fastZ  bool
}

// parseScanImage reads the settings of ScanImage 3, 4, or 5 and later. It returns
// nil if text has none.
func parseScanImage(text string) *scanImage {
	keys := settings{}
	for key, value := range parseSettings(text) {
		key = strings.TrimPrefix(key, "scanimage.")
		for _, prefix := range []string{"SI.", "SI4.", "SI5.", "state.acq."} {
			if name, ok := strings.CutPrefix(key, prefix); ok {
				keys[name] = value
			}
		}
	}
	first := func(names ...string) (value string) {
		for _, name := range names {
			value = cmp.Or(value, keys[name])
		}
		return value
	}
	on := func(names ...string) bool { return first(names...) == "true" || first(names...) == "1" }

	saved := first("hChannels.channelSave", "channelsSave")
	s := &scanImage{channels: len(strings.FieldsFunc(saved, func(r rune) bool { return r < '0' || r > '9' }))}
	if count := keys["numberOfChannelsSave"]; count != "" {
		s.channels = parseCount(count)
	}
	if s.channels == 0 {
		return nil
	}
	if slices := first("hStackManager.actualNumSlices", "hStackManager.numSlices", "stackNumSlices", "numberOfZSlices"); slices != "" {
		s.slices = parseCount(slices)
	}
	if keys["hStackManager.enable"] == "false" {
		s.slices = 1
	}
	frames := parseCount(first("hStackManager.framesPerSlice", "acqNumFrames", "numberOfFrames"))
	averaged := parseCount(first("hScan2D.logAverageFactor", "acqNumAveragedFrames", "numAvgFramesSave"))
	if on("averaging") && keys["numAvgFramesSave"] == "" {
		averaged = frames
	}
	s.repeats = max(1, frames/averaged)
	s.period = parseNumber(first("hRoiManager.scanFramePeriod", "scanFramePeriod")) * float64(averaged)
	s.fastZ = on("hFastZ.enable", "fastZEnable")
	if discarded := first("hFastZ.numDiscardFlybackFrames", "fastZNumDiscardFrames"); s.fastZ && parseNumber(discarded) > 0 &&
		on("hFastZ.discardFlybackFrames", "fastZDiscardFlybackFrames") {
		s.flyback = parseCount(discarded)
	}
	return s
}

// readScanImage splits the interleaved channels, and arranges the rest as the
// settings say if they account for the pages, or else as unlabelled pages.
func readScanImage(c *container, si *scanImage, req request) (*stack, error) {
	if err := req.checkSeries(c, 1); err != nil {
		return nil, err
	}
	listed := c.images()
	if len(listed)%si.channels != 0 {
		return nil, c.errorf("its ScanImage settings list %d channels, and it has %d pages; %w", si.channels, len(listed), errStale)
	}
	if req.axes.size('C') != 1 { // the user has placed the channels
		si.channels = 1
	}
	frames := len(listed) / si.channels
	order, err := req.axes.fit(frames, 'Z', c.path)
	if err != nil {
		return nil, err
	}
	var interval float64
	switch perVolume := si.slices*si.repeats + si.flyback; {
	case req.axes != nil || si.slices == 0:
	case si.slices == 1:
		order, interval = axes{{'T', frames}}, si.period
	case frames%perVolume == 0:
		var kept []*page
		for i := 0; i < len(listed); i += perVolume * si.channels {
			kept = append(kept, listed[i:i+(perVolume-si.flyback)*si.channels]...)
		}
		listed, order = kept, axes{{'T', frames / perVolume}, {'Z', si.slices}, {'T', si.repeats}}
		if si.fastZ && si.repeats == 1 {
			interval = si.period * float64(perVolume)
		}
	case frames > si.slices:
		return nil, c.errorf("its ScanImage settings give volumes of %d frames, and it has %d frames; give the axes to arrange them", perVolume, frames)
	}
	pages, err := listedRun(listed)
	if err != nil {
		return nil, err
	}
	s := pages.stack(append(order, axis{'C', si.channels}))
	s.meta.FrameInterval = units.Seconds(interval, "s")
	s.meta.Spacing, err = resolutionAt(c, listed[0])
	return s, err
}
