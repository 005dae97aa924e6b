/* conda-forge's PostgreSQL 18 headers include xlocale.h, which glibc has folded into locale.h. */
#include <locale.h>
