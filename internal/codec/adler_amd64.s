//go:build !purego

#include "textflag.h"

// 32 down to 1, as bytes.
DATA weights<>+0(SB)/8, $0x191a1b1c1d1e1f20
DATA weights<>+8(SB)/8, $0x1112131415161718
DATA weights<>+16(SB)/8, $0x090a0b0c0d0e0f10
DATA weights<>+24(SB)/8, $0x0102030405060708
GLOBL weights<>(SB), RODATA|NOPTR, $32

// func adlerAVX2(data []byte) (sum, weighted uint32)
TEXT ·adlerAVX2(SB), NOSPLIT, $0-32
	MOVQ     data_base+0(FP), SI
	MOVQ     data_len+8(FP), CX
	VPXOR    Y0, Y0, Y0 // the sum
	VPXOR    Y1, Y1, Y1 // the sum of the sums before each block
	VPXOR    Y2, Y2, Y2 // the sum weighted within blocks
	VPXOR    Y3, Y3, Y3
	VMOVDQU  weights<>(SB), Y4
	VPCMPEQW Y5, Y5, Y5
	VPSRLW   $15, Y5, Y5

block:
	VMOVDQU    (SI), Y6
	VPADDD     Y0, Y1, Y1
	VPSADBW    Y3, Y6, Y7
	VPADDD     Y7, Y0, Y0
	VPMADDUBSW Y4, Y6, Y7
	VPMADDWD   Y5, Y7, Y7
	VPADDD     Y7, Y2, Y2
	ADDQ       $32, SI
	SUBQ       $32, CX
	JNZ        block

	VPSLLD       $5, Y1, Y1
	VPADDD       Y1, Y2, Y2
	VPHADDD      Y2, Y0, Y0
	VPHADDD      Y0, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPADDD       X1, X0, X0
	VMOVD        X0, AX
	VPEXTRD      $1, X0, BX
	MOVL         AX, sum+24(FP)
	MOVL         BX, weighted+28(FP)
	VZEROUPPER
	RET
