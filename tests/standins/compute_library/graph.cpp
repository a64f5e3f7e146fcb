int stand_in_graph() { return 1; }
