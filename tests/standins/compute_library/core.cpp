int stand_in_core() { return 2; }
