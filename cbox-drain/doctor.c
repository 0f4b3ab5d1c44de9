/* cbox-drain doctor: why is there no data? It delivers nothing and moves nothing. */
#include "commands.h"
#include "core/message.h"
#include "doctor/checks.h"

void cbox_command_doctor(const cbox_options *options, cbox_spools *spools)
{
	cbox_exam exam;

	(void)spools;
	cbox_exam_begin(&exam, options->dir);
	cbox_check_places(&exam);
	cbox_check_other_users(&exam);
	cbox_check_processes(&exam);
	/* A program started as that user would lay open to it root's environment, descriptors and terminal. */
	if (!(options->given & CBOX_WITH(USER))) {
		cbox_check_command_line(&exam);
	}

	const size_t problems = cbox_findings_print(&exam.findings, options->given & CBOX_WITH(JSON));
	if (problems > 0) {
		cbox_fail("found %zu problem%s", problems, cbox_plural(problems));
	}
	cbox_exam_end(&exam);
}
