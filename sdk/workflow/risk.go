package workflow

// Risk is something in a change that a reviewer should weigh.
type Risk struct {
	Code       string `json:"code"`
	Message    string `json:"message"`
	ActivityID string `json:"activityId,omitzero"`
}
