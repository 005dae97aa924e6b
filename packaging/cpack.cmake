# What CPack needs to pack a folder of files as a .deb or an RPM. scripts/package lays the files out,
# and sets MAJOR, VERSION, MAINTAINER and TREE.
#
# CPack has dpkg-shlibdeps and rpmbuild read the library, so each package asks for the oldest C
# library that the build can run on.

set(CPACK_INSTALLED_DIRECTORIES "$ENV{TREE};/")
set(CPACK_PACKAGING_INSTALL_PREFIX /)
set(CPACK_PACKAGE_NAME pg_idgen)
set(CPACK_PACKAGE_FILE_NAME pg_idgen)
set(CPACK_PACKAGE_VERSION "$ENV{VERSION}")
set(CPACK_PACKAGE_CONTACT "$ENV{MAINTAINER}")
set(CPACK_PACKAGE_VENDOR "$ENV{MAINTAINER}")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Snowflake IDs and UUIDs made inside PostgreSQL $ENV{MAJOR}")
set(CPACK_PACKAGE_DESCRIPTION "\
Column defaults for time-ordered bigint keys that do not repeat after a crash,
a failover or a step of the clock, and for UUID versions 1 to 8. Needs no
preloading and no restart.")

# The names of Debian and of apt.postgresql.org.
set(CPACK_DEBIAN_PACKAGE_NAME "postgresql-$ENV{MAJOR}-pg-idgen")
set(CPACK_DEBIAN_PACKAGE_SOURCE pg-idgen)
set(CPACK_DEBIAN_PACKAGE_RELEASE 1)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "postgresql-$ENV{MAJOR}")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

# The names of yum.postgresql.org.
set(CPACK_RPM_PACKAGE_NAME "pg_idgen_$ENV{MAJOR}")
set(CPACK_RPM_PACKAGE_RELEASE 1)
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_GROUP Applications/Databases)
set(CPACK_RPM_PACKAGE_LICENSE PostgreSQL)
set(CPACK_RPM_PACKAGE_DESCRIPTION "${CPACK_PACKAGE_DESCRIPTION}")
set(CPACK_RPM_PACKAGE_REQUIRES "postgresql$ENV{MAJOR}-server")
# No other package can link to the library.
set(CPACK_RPM_PACKAGE_AUTOPROV no)
# Other packages own these folders.
set(server "/usr/pgsql-$ENV{MAJOR}")
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION
    "${server}" "${server}/lib" "${server}/share" "${server}/share/extension" /usr/share/licenses)
# The files are packed as they are, whichever distribution's rpmbuild runs.
set(CPACK_RPM_SPEC_MORE_DEFINE "%define _build_id_links none\n%define __os_install_post %{nil}")
