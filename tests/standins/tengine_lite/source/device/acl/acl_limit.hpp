// A stand-in for Tengine Lite, and no evidence that Tengine works.
const Operator on_gpu[] = {OP_CONCAT, OP_CONV};
