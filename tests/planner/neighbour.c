/* Another extension with the same planner hooks as ours. Each says that it has run. */
#include "postgres.h"

#include "fmgr.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"

PG_MODULE_MAGIC;

static set_rel_pathlist_hook_type next_paths;

#if PG_VERSION_NUM >= 190000
#define info_hook build_simple_rel_hook
static build_simple_rel_hook_type next_info;

static void
info(PlannerInfo *root, RelOptInfo *rel, RangeTblEntry *entry)
{
	if (next_info)
		next_info(root, rel, entry);
	elog(NOTICE, "info");
}
#else
#define info_hook get_relation_info_hook
static get_relation_info_hook_type next_info;

static void
info(PlannerInfo *root, Oid table, bool has_children, RelOptInfo *rel)
{
	if (next_info)
		next_info(root, table, has_children, rel);
	elog(NOTICE, "info");
}
#endif

static void
paths(PlannerInfo *root, RelOptInfo *rel, Index index, RangeTblEntry *entry)
{
	if (next_paths)
		next_paths(root, rel, index, entry);
	elog(NOTICE, "paths");
}

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	next_info = info_hook;
	info_hook = info;
	next_paths = set_rel_pathlist_hook;
	set_rel_pathlist_hook = paths;
}
