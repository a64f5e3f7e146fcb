const char *standin_acl_version() { return "19.02"; }
