/*
 * The table of rules: RULE(CONSTANT, name, level, summary, advice). The rule itself is `name_rule`, in name.c.
 *
 * The level is the most severe that its findings can have. The summary is one sentence, and the advice is the usual
 * fix, with code in backticks. Rules hear of each event in this order, so those that give errors come first.
 *
 * Whoever includes this file defines RULE first.
 */
RULE(OVERLAP, overlap, LEVEL_ERROR, "An operation writes bytes that it also reads as other elements.",
     "Give the operation a `clone()` of its input, or write the result into new memory.")
RULE(SELFOVERLAP, selfoverlap, LEVEL_ERROR,
     "An order-dependent write goes through a view in which two indices share bytes.",
     "Write into a `clone()` of the view, so that each element has bytes of its own.")
RULE(FANOUT, fanout, LEVEL_ERROR, "Two outputs of one operation share bytes.", "Give each output memory of its own.")
RULE(SWAP, swap, LEVEL_ERROR, "Data is copied back from a view that the opposite copy has just overwritten.",
     "Take a `clone()` of one side before the first copy.")
RULE(SAVED, saved, LEVEL_ERROR, "A tensor saved for backward is overwritten without autograd noticing.",
     "Write after the backward pass, or write into a `clone()`.")
RULE(OUTGROW, outgrow, LEVEL_ERROR, "An output view is resized over its neighbours.",
     "Pass an output that already has the shape of the result.")
RULE(READONLY, readonly, LEVEL_ERROR, "Memory that is read-only or frozen is written.",
     "Copy the data before writing to it.")
RULE(STALE, stale, LEVEL_ERROR, "A view is used after its memory was freed or moved, or outside its storage.",
     "Keep the owner of the memory alive and unresized, or make the view again afterwards.")
RULE(STRIDES, strides, LEVEL_ERROR, "Compiled code treats a strided view as packed.",
     "Pass the code the view's strides, or a packed copy of the view.")
RULE(STREAMRACE, streamrace, LEVEL_ERROR,
     "Two streams, or a stream and the host, touch the same bytes, one writes, and nothing orders them.",
     "Make the later one wait for the earlier.")
RULE(LOSTWRITE, lostwrite, LEVEL_ERROR, "A write goes into a temporary copy that nothing reads.",
     "Write through a view of the original, or assign the result back to it.")
RULE(MUTATED, mutated, LEVEL_ERROR, "A call changes a tensor that its caller passed in, and does not say so.",
     "Work on a `clone()` of the argument, or say that the function changes it.")
RULE(SNAPSHOT, snapshot, LEVEL_ERROR, "A value that was put aside is overwritten, and then used as the old value.",
     "Put aside a `clone()`, so that it keeps its values.")
RULE(DRIFT, drift, LEVEL_ERROR, "Data that should be the same on each fetch is changed by code that only fetched it.",
     "Take a `clone()` of the data before changing it.")
RULE(RACE, race, LEVEL_WARNING, "Two threads touch the same bytes, one writes, and nothing orders them.",
     "Order the two with a lock, a queue or a join, or give each thread its own bytes.")
RULE(PINNED, pinned, LEVEL_WARNING, "A small view is all that keeps a large storage alive.",
     "Keep a `clone()` of the view, so that the storage can be released.")
RULE(CLOBBER, clobber, LEVEL_NOTE, "A write through one view changes an older one that is read later.",
     "If the older view was meant as a snapshot, make it a `clone()`.")
RULE(DTYPEALIAS, dtypealias, LEVEL_NOTE, "Views of different dtypes share a storage.",
     "If you meant the values, convert them instead of viewing them. To part the two, take a `clone()` of one.")
