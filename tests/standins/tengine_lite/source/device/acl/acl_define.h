// A stand-in for Tengine Lite, and no evidence that Tengine works.
