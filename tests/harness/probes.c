/* What the fault tests need from inside a backend, and SQL cannot give them. */

#include "postgres.h"

#include <malloc.h>

#include "catalog/pg_extension.h"
#include "fmgr.h"
#include "storage/lmgr.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"

PG_MODULE_MAGIC;

/* The bytes that this process has taken from malloc, which both the server and Rust use. */
PG_FUNCTION_INFO_V1(allocated_bytes);
Datum
allocated_bytes(PG_FUNCTION_ARGS)
{
	struct mallinfo2 usage = mallinfo2();

	PG_RETURN_INT64(usage.uordblks + usage.hblkhd);
}

/*
 * Gives the counters' header a version, as another release would have, and returns the version
 * that it had. The header is that of src/postgres/shared.rs: a version, then a segment's handle.
 */
PG_FUNCTION_INFO_V1(swap_segment_version);
Datum
swap_segment_version(PG_FUNCTION_ARGS)
{
	bool		found;
	uint32	   *header;
	uint32		before;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	header = ShmemInitStruct("pg_idgen", 2 * sizeof(uint32), &found);
	if (!found)
		header[0] = header[1] = 0;
	before = header[0];
	header[0] = PG_GETARG_INT32(0);
	LWLockRelease(AddinShmemInitLock);
	PG_RETURN_INT32(before);
}

/* Holds the mark's private lock until the transaction ends, like a writer whose disk has stalled. */
PG_FUNCTION_INFO_V1(hold_private_lock);
Datum
hold_private_lock(PG_FUNCTION_ARGS)
{
	LockDatabaseObject(ExtensionRelationId, InvalidOid, 0x1d6e, ExclusiveLock);
	PG_RETURN_VOID();
}

/* Leaves the main shared memory with no room at all. */
PG_FUNCTION_INFO_V1(use_up_shared_memory);
Datum
use_up_shared_memory(PG_FUNCTION_ARGS)
{
	while (ShmemAllocNoError(1) != NULL)
		continue;
	PG_RETURN_VOID();
}
