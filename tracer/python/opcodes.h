/* For each version of CPython, the kind of each opcode. opcodes.py prints a row, and a test compares them. */
#pragma once

static const char *const opcode_kinds[] = {
    /* 3.10 */
    ".PwRvv...vvvv..vvv.vv.vvvvvvvv.........................vvv.vI.vv"
    "vvvvT..v..vvvvvv..........s..F.I....vlvvvvvv..JAAAAAvv...AJ.LS.."
    "...C.v.vv....CCJE...v.....J.vv..vCv............................."
    "................................................................",
    /* 3.11 */
    "_Pv......vvvv..v.........v..................................I..."
    "....T..v..v...............s..F.I...Wvlvvvvvv..JJJ.JJvv..v.vJLS.."
    "JJ...vB.vv..B.C.E...v.......vv..v.v...p....CvBBBB..............."
    "................................................................",
    /* 3.12 */
    "_Pv......v.vv..v.........vvI................................I..."
    "....T..v..v............v..s..F.I...Wvlvvvvvv..J...JJvv..v.vJLS.L"
    "JJ...vB.vv..BvCLE...........vv....v........Cv..vv..............."
    "................................................................",
    /* 3.13 */
    "_...vv.............T...vvv....v.P.v...II.vvv.vvvvvvvvCC..Cv..v.."
    ".......EF...vBBJ.vvvvLLL2vvvlv...JJJJ...J...I.S34.sW............"
    "................................................................"
    "................................................................",
    /* 3.14 */
    "_vvvC...........T....vv....v...P.v...II.vvv.vvvvvvvvC..Cv..v...."
    "....JEF...vBBJ.vvvvvLLL2L2vvvlvvv...JJJJ..J...I.S34.sW.........."
    ".vvvvvvvvvvvvvv................................BBvvvvvvvvvvvvvvv"
    "vvvv............................................................",
    /* 3.15 */
    "_vvvC..............vv....v...P.v...II.vvv.vvvvvvvvC..Cv..v......"
    "..JEF.T..vBBJ.vvvvvLLL2L2vvvlvvv...JJJJ..J...I.S34.sW..........."
    ".vvvvvvvvvvvvvvv.....................................BBvvvvvvvvv"
    "vvvvvvvv........................................................",
};
