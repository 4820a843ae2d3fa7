// Package deconv removes a microscope's blur from 2-D and 3-D images.
//
// [RichardsonLucy] is the iterative solver, for photon counts; [Wiener] is a quick
// linear filter. Both take a point spread function (PSF), which [Optics.PSF]
// computes and [CleanPSF] makes from the image of a bead.
//
// A PSF's centre is its voxel Shape/2. The solvers scale it to a sum of 1, and never
// rescale the result, so intensities keep their meaning. Where both the PSF and the
// image have a Spacing and the two differ, the PSF is resampled. The run's report
// notes every such adjustment.
//
// Results are float32. Input with a NaN or an infinity is refused. A volume that
// does not fit the memory budget is cut into tiles that overlap by the PSF's width
// on every side (more for borders other than [Bertero]), which changes the result,
// most at seams and borders.
package deconv
