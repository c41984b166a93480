! Stands in for LIKWID's Fortran module. Compile it after msrstat.f90, and link with -lmsrstat. MIT licence.
module likwid
    use msrstat, only: likwid_markerInit => msrstat_prepare, likwid_markerThreadInit => msrstat_prepare, &
        likwid_markerStartRegion => msrstat_begin, likwid_markerStopRegion => msrstat_end, &
        likwid_markerResetRegion => msrstat_reset, likwid_markerGetRegion => msrstat_get
    implicit none

contains

    recursive subroutine likwid_markerRegisterRegion(name)
        character(*), intent(in) :: name

        if (len(name) > 0) call likwid_markerInit()
    end subroutine

    recursive subroutine likwid_markerNextGroup()
    end subroutine

    recursive subroutine likwid_markerWriteFile(path)
        character(*), intent(in) :: path

        if (len(path) > 0) continue ! only msrstat writes results
    end subroutine

    recursive subroutine likwid_markerClose()
    end subroutine
end module
