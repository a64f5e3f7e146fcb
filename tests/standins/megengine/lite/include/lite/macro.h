/* A stand-in. Upstream's C headers find theirs only with this folder on the path. */
