package cli

import (
	"github.com/rowproof/rowproof/internal/app/doctor"
	"github.com/rowproof/rowproof/internal/app/report"
	"github.com/rowproof/rowproof/internal/rows/caveat"
)

// warn prints warnings, which --quiet does not hide.
func (s *session) warn(warnings []string) {
	var grave []string
	for _, warning := range warnings {
		if caveat.IsRoutine(warning) {
			s.log.say(levelInfo, warning)
		} else {
			grave = append(grave, warning)
		}
	}
	s.sayFew(levelWarning, grave)
}

// warnOfReport prints the warnings of a comparison that the user has not seen in its report.
func (s *session) warnOfReport() {
	result := s.run.Report
	isInMail := s.printed && s.isSummarized() && s.unattended.isMail()
	if result == nil || isInMail {
		return
	}
	warnings := report.InexactPositions(result)
	if !s.printed {
		warnings = append(warnings, report.Caveats(result)...)
	}
	s.warn(warnings)
}

// warnOfGaps prints the doctor's gaps, if the user has not seen its findings.
func (s *session) warnOfGaps(found *doctor.Report) {
	for _, finding := range found.Findings {
		if !finding.OK && !s.printed {
			s.log.say(levelWarning, finding.Topic+": "+finding.Detail)
		}
	}
}
