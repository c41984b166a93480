! Code regions for msrstat, in Fortran 2003. Compile this file with the program, and link with -lmsrstat. MIT licence.
!
!     use msrstat
!     call msrstat_begin("solve")
!     call msrstat_end("solve")
!
! The procedures are those of msrstat.h. They are recursive so that every thread has local variables of its own.
module msrstat
    use, intrinsic :: iso_c_binding, only: c_char, c_double, c_int, c_null_char
    implicit none
    private
    public :: msrstat_prepare, msrstat_begin, msrstat_end, msrstat_reset, msrstat_get

    ! One more than a name may have, so that a longer one is reported and not cut short.
    integer, parameter :: too_long = 112

    abstract interface
        subroutine mark(name) bind(c)
            import :: c_char
            character(kind=c_char), intent(in) :: name(*)
        end subroutine
    end interface

    procedure(mark), bind(c, name="msrstat_library_begin") :: library_begin
    procedure(mark), bind(c, name="msrstat_library_end") :: library_end
    procedure(mark), bind(c, name="msrstat_library_reset") :: library_reset

    interface
        subroutine msrstat_prepare() bind(c, name="msrstat_library_prepare")
        end subroutine

        subroutine library_get(name, event_count, events, seconds, calls) bind(c, name="msrstat_library_get")
            import :: c_char, c_double, c_int
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int), intent(inout) :: event_count
            real(c_double), intent(inout) :: events(*)
            real(c_double), intent(out) :: seconds
            integer(c_int), intent(out) :: calls
        end subroutine
    end interface

contains

    ! Without trailing blanks. Its length is fixed, so that a mark allocates nothing.
    recursive function c_name(name)
        character(*), intent(in) :: name
        character(too_long + 1, c_char) :: c_name
        integer :: last

        last = min(len_trim(name), too_long) + 1
        c_name = name
        c_name(last:last) = c_null_char
    end function

    recursive subroutine msrstat_begin(name)
        character(*), intent(in) :: name

        call library_begin(c_name(name))
    end subroutine

    recursive subroutine msrstat_end(name)
        character(*), intent(in) :: name

        call library_end(c_name(name))
    end subroutine

    recursive subroutine msrstat_reset(name)
        character(*), intent(in) :: name

        call library_reset(c_name(name))
    end subroutine

    recursive subroutine msrstat_get(name, event_count, events, seconds, calls)
        character(*), intent(in) :: name
        integer, intent(inout) :: event_count
        real(c_double), intent(inout) :: events(*)
        real(c_double), intent(out) :: seconds
        integer, intent(out) :: calls
        integer(c_int) :: c_event_count, c_calls

        c_event_count = int(event_count, c_int)
        call library_get(c_name(name), c_event_count, events, seconds, c_calls)
        event_count = c_event_count
        calls = c_calls
    end subroutine
end module
