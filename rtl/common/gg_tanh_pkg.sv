// SPDX-License-Identifier: Apache-2.0
// Written by scripts/generate_tanh_table.py.
//
// 256 straight segments of tanh over [0, 8), in Q0.16, with the last listed first. Each has
// its rise in 11 bits, above its starting value in 16.

`default_nettype none

package gg_tanh_pkg;
  localparam logic [256*27-1:0] SEGMENTS = {
    27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff,
    27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff,
    27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff,
    27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff,
    27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff,
    27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff,
    27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff,
    27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff,
    27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff,
    27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h000ffff,
    27'h000ffff, 27'h000ffff, 27'h000ffff, 27'h001fffe, 27'h000fffe, 27'h000fffe, 27'h000fffe,
    27'h000fffe, 27'h000fffe, 27'h000fffe, 27'h000fffe, 27'h000fffe, 27'h001fffd, 27'h000fffd,
    27'h000fffd, 27'h000fffd, 27'h000fffd, 27'h001fffc, 27'h000fffc, 27'h000fffc, 27'h000fffc,
    27'h001fffb, 27'h000fffb, 27'h000fffb, 27'h001fffa, 27'h000fffa, 27'h000fffa, 27'h001fff9,
    27'h000fff9, 27'h001fff8, 27'h000fff8, 27'h001fff7, 27'h000fff7, 27'h001fff6, 27'h000fff6,
    27'h001fff5, 27'h001fff4, 27'h001fff3, 27'h000fff3, 27'h001fff2, 27'h001fff1, 27'h001fff0,
    27'h001ffef, 27'h001ffee, 27'h002ffec, 27'h001ffeb, 27'h001ffea, 27'h002ffe8, 27'h001ffe7,
    27'h002ffe5, 27'h001ffe4, 27'h002ffe2, 27'h002ffe0, 27'h002ffde, 27'h002ffdc, 27'h003ffd9,
    27'h002ffd7, 27'h003ffd4, 27'h003ffd1, 27'h003ffce, 27'h003ffcb, 27'h003ffc8, 27'h004ffc4,
    27'h004ffc0, 27'h004ffbc, 27'h004ffb8, 27'h005ffb3, 27'h005ffae, 27'h005ffa9, 27'h006ffa3,
    27'h006ff9d, 27'h006ff97, 27'h007ff90, 27'h007ff89, 27'h008ff81, 27'h008ff79, 27'h009ff70,
    27'h009ff67, 27'h00aff5d, 27'h00bff52, 27'h00bff47, 27'h00cff3b, 27'h00cff2f, 27'h00eff21,
    27'h00eff13, 27'h010ff03, 27'h010fef3, 27'h011fee2, 27'h013fecf, 27'h013febc, 27'h015fea7,
    27'h016fe91, 27'h018fe79, 27'h019fe60, 27'h01bfe45, 27'h01cfe29, 27'h01efe0b, 27'h020fdeb,
    27'h023fdc8, 27'h024fda4, 27'h027fd7d, 27'h029fd54, 27'h02cfd28, 27'h02ffcf9, 27'h031fcc8,
    27'h035fc93, 27'h038fc5b, 27'h03cfc1f, 27'h040fbdf, 27'h043fb9c, 27'h048fb54, 27'h04dfb07,
    27'h051fab6, 27'h056fa60, 27'h05cfa04, 27'h061f9a3, 27'h068f93b, 27'h06ef8cd, 27'h075f858,
    27'h07df7db, 27'h084f757, 27'h08cf6cb, 27'h096f635, 27'h09ef597, 27'h0a8f4ef, 27'h0b3f43c,
    27'h0bdf37f, 27'h0c9f2b6, 27'h0d6f1e0, 27'h0e2f0fe, 27'h0f0f00e, 27'h0ffef0f, 27'h10eee01,
    27'h11eece3, 27'h12febb4, 27'h141ea73, 27'h153e920, 27'h168e7b8, 27'h17de63b, 27'h193e4a8,
    27'h1aae2fe, 27'h1c2e13c, 27'h1dbdf61, 27'h1f6dd6b, 27'h213db58, 27'h22fd929, 27'h24ed6db,
    27'h26dd46e, 27'h28fd1df, 27'h2b1cf2e, 27'h2d4cc5a, 27'h2fac960, 27'h320c640, 27'h348c2f8,
    27'h371bf87, 27'h39bbbec, 27'h3c6b826, 27'h3f3b433, 27'h420b013, 27'h44fabc4, 27'h47da747,
    27'h4aea299, 27'h4de9dbb, 27'h50f98ac, 27'h540936c, 27'h5728dfa, 27'h5a28858, 27'h5d48284,
    27'h6037c81, 27'h634764d, 27'h6616fec, 27'h68f695d, 27'h6bb62a2, 27'h6e55bbd, 27'h70c54b1,
    27'h7334d7e, 27'h7554629, 27'h7763eb3, 27'h7933720, 27'h7ae2f72, 27'h7c527ad, 27'h7d71fd6,
    27'h7e817ee, 27'h7f30ffb, 27'h7fc07ff, 27'h7ff0000
  };
endpackage

`default_nettype wire
