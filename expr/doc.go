// Package expr computes with expressions that are given as text, such as
// "sqrt(max(a-100, 0))". They run on every back end, in one pass over their inputs.
//
// In an expression, a is the input's sample; z, y and x are the voxel's indexes; nz,
// ny and nx are the volume's size; and pi, inf and nan are constants. Further
// volumes and scalars have the names that the caller gives them.
//
// The operators, tightest first, are:
//
//	** ^               power, from the right; -a**2 is -(a**2)
//	- + !              sign, and not
//	* / %              the remainder has the divisor's sign
//	+ -
//	< <= == != >= >    1 if true and 0 if false; they do not chain
//	&&
//	||
//
// The functions are those of NumPy and SciPy:
//
//	abs sign floor ceil trunc round min max clip(v, least, most)
//	sqrt cbrt pow hypot exp expm1 log log2 log10 log1p
//	sin cos tan asin acos atan atan2 sinh cosh tanh erf erfc lgamma
//	isnan isinf isfinite where(condition, yes, no)
//
// All arithmetic is in float32, whatever the inputs' types, so integers are exact
// up to 2²⁴. As in NumPy, a division by zero gives an infinity or NaN, min and max
// pass NaN on, and anything but 0 is true.
//
// The text is parsed, never compiled as it stands. A new value of a scalar or of a
// number reuses the device's program.
package expr
