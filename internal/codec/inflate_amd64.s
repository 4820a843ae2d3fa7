//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// DI the inflater          AX bits, BX count (only its low 6 bits are kept right)
// SI input, R8 its limit   R9 output, R10 its limit, R11 its start
// CX the table entry       DX, R12 to R14 scratch

#define STEPS (inflater_steps+stepTable_entries)

#define REFILL \
	SHLXQ BX, (SI), R12; \
	ORQ   R12, AX;       \
	MOVL  BX, R12;       \
	NOTL  R12;           \
	ANDL  $63, R12;      \
	SHRL  $3, R12;       \
	ADDQ  R12, SI;       \
	ORL   $56, BX

#define CHECK_LIMITS \
	CMPQ SI, R8;  \
	JAE  done;    \
	CMPQ R9, R10; \
	JAE  done

#define LOOK_UP_LENGTH \
	MOVL AX, CX;                           \
	ANDL $((1<<const_lengthBits)-1), CX;   \
	MOVL inflater_lengths(DI)(CX*4), CX

#define PUT_LITERAL \
	SHRXQ CX, AX, AX; \
	SUBL  CX, BX;     \
	SHRL  $16, CX;    \
	MOVB  CX, (R9);   \
	INCQ  R9

// VALUE is entryValue, into R12.
#define VALUE(entry, input) \
	BZHIQ entry, input, R12; \
	RORXL $8, entry, R14;    \
	SHRXQ R14, R12, R12;     \
	SHRL  $8, R14;           \
	MOVWLZX R14, R14;        \
	ADDQ  R14, R12

#define LOOK_UP_STEP \
	MOVL AX, DX;                       \
	ANDL $((1<<const_stepBits)-1), DX; \
	MOVL STEPS(DI)(DX*4), CX

// TAKE_STEP copies 32 bytes from R13: the match, or the literals in the table.
// R14 is 0 for literals, and then so is the distance in R12.
#define TAKE_STEP \
	LEAQ    (STEPS+2)(DI)(DX*4), DX; \
	MOVL    CX, R12;                 \
	ANDL    $63, R12;                \
	BZHIQ   R12, AX, R12;            \
	MOVWLZX (DX), R13;               \
	RORXL   $6, CX, R14;             \
	ANDL    $15, R14;                \
	SHRXQ   R14, R12, R12;           \
	LEAQ    (R13)(R12*1), R12;       \
	CMOVQEQ R14, R12;                \
	MOVQ    R9, R13;                 \
	SUBQ    R12, R13;                \
	CMPQ    R13, R11;                \
	JLT     done;                    \
	TESTL   R14, R14;                \
	CMOVQEQ DX, R13;                 \
	VMOVDQU (R13), Y0;               \
	VMOVDQU Y0, (R9);                \
	SHRXQ   CX, AX, AX;              \
	SUBL    CX, BX;                  \
	SHRL    $10, CX;                 \
	ANDL    $63, CX;                 \
	ADDQ    CX, R9

// func hurryBMI2(d *inflater)
TEXT ·hurryBMI2(SB), NOSPLIT, $0-8
	MOVQ d+0(FP), DI
	MOVQ inflater_src(DI), SI
	MOVQ inflater_src+8(DI), R8
	LEAQ -const_inputMargin(SI)(R8*1), R8
	ADDQ inflater_in(DI), SI
	MOVQ inflater_dst(DI), R11
	MOVQ inflater_dst+8(DI), R10
	LEAQ -const_outputMargin(R11)(R10*1), R10
	MOVQ inflater_out(DI), R9
	ADDQ R11, R9
	MOVQ inflater_bits(DI), AX
	MOVQ inflater_count(DI), BX

next:
	CHECK_LIMITS
	REFILL
	CMPB (inflater_steps+stepTable_valid)(DI), $0
	JEQ  symbol

	PCALIGN $32
steps:
	// A refill fills all 64 bits, whatever the count says. Two steps take at most
	// 50, so this lookup need not wait for the next refill.
	LOOK_UP_STEP
	REFILL
	TESTL CX, CX
	JZ    symbol
	TAKE_STEP
	LOOK_UP_STEP
	TESTL CX, CX
	JZ    refill
	TAKE_STEP
	CMPQ  SI, R8
	JAE   done
	CMPQ  R9, R10
	JCS   steps
	JMP   done

refill:
	REFILL

symbol:
	LOOK_UP_LENGTH
	TESTB $const_entryLiteral, CX
	JZ    match
	PUT_LITERAL
	LOOK_UP_LENGTH
	TESTB $const_entryLiteral, CX
	JZ    match
	PUT_LITERAL
	JMP   next

match:
	TESTB $const_entrySpecial, CX
	JNZ   done
	SHRXQ CX, AX, R13
	MOVBLZX R13, DX // distanceBits is 8
	MOVL  inflater_distances(DI)(DX*4), DX
	TESTB $const_entrySpecial, DX
	JNZ   done
	VALUE(DX, R13)
	MOVQ  R9, R14
	SUBQ  R11, R14
	CMPQ  R12, R14
	JHI   done
	SUBL  DX, BX
	SUBL  CX, BX
	SHRXQ DX, R13, R13
	MOVQ  R12, DX // the distance
	VALUE(CX, AX)
	MOVQ  R13, AX
	MOVQ  R9, CX  // where to write
	ADDQ  R12, R9
	MOVQ  CX, R13
	SUBQ  DX, R13 // where to read
	CMPQ  DX, $16
	JCS   near

far:
	VMOVDQU (R13), X0
	VMOVDQU X0, (CX)
	VMOVDQU 16(R13), X0
	VMOVDQU X0, 16(CX)
	ADDQ  $32, R13
	ADDQ  $32, CX
	CMPQ  CX, R9
	JCS   far
	JMP   next

near:
	CMPQ DX, $8
	JCS  repeat

words:
	MOVQ (R13), R12
	MOVQ R12, (CX)
	MOVQ 8(R13), R12
	MOVQ R12, 8(CX)
	ADDQ $16, R13
	ADDQ $16, CX
	CMPQ CX, R9
	JCS  words
	JMP  next

repeat:
	IMULQ $period__size, DX
	LEAQ  ·periods(SB), R14
	ADDQ  R14, DX
	MOVQ  (R13), R12
	ANDQ  period_mask(DX), R12
	IMULQ period_repeat(DX), R12
	MOVQ  period_step(DX), DX

pattern:
	MOVQ R12, (CX)
	MOVQ R12, (CX)(DX*1)
	LEAQ (CX)(DX*2), CX
	MOVQ R12, (CX)
	MOVQ R12, (CX)(DX*1)
	LEAQ (CX)(DX*2), CX
	CMPQ CX, R9
	JCS  pattern
	JMP  next

done:
	VZEROUPPER
	SUBQ inflater_src(DI), SI
	MOVQ SI, inflater_in(DI)
	SUBQ R11, R9
	MOVQ R9, inflater_out(DI)
	MOVQ AX, inflater_bits(DI)
	ANDL $63, BX
	MOVQ BX, inflater_count(DI)
	RET
