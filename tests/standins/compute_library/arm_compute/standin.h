// Lets a stand-in engine check which release of the stand-in library it has been given.
const char *standin_acl_version();
